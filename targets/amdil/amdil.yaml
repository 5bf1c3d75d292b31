# AMDIL: every vector register overlaps four scalar ones. docs/own-target.md explains the format.
version: 1
name: amdil
pointer-bits: 32

registers:
  R{n}:
    numbers: [1000, 1063]
    bits: 128
    parts: {x: "Rx{n}", y: "Ry{n}", z: "Rz{n}", w: "Rw{n}"}
    feature: vectors  # -mattr=+vectors-4 leaves R1000 to R1003
  Rz1: {bits: 32, reserved: true}  # holds an argument

processors:
  caicos: [vectors-1]

classes:
  GPRI32: {registers: &scalars ["Rx{n}", "Ry{n}", "Rz{n}", "Rw{n}", Rz1], store: SPILL_i32, load: RELOAD_i32}
  GPRF32: {registers: *scalars, store: SPILL_f32, load: RELOAD_f32}
  GPRV4I32: {registers: ["R{n}"], store: SPILL_v4i32, load: RELOAD_v4i32}
  GPRV4F32: {registers: ["R{n}"], store: SPILL_v4f32, load: RELOAD_v4f32}

opcodes:
  LOADCONST_i32: {defs: [GPRI32], uses: [imm], is: [rematerializable]}
  LOADCONST_f32: {defs: [GPRF32], uses: [any]}
  GET_GLOBAL_ID: {defs: [GPRV4I32]}
  CUSTOM_ADD_i32: &commutable {defs: [GPRI32], uses: [GPRI32, GPRI32], is: [commutable]}
  SMUL_i32: *commutable
  BINARY_OR_i32: *commutable
  SHL_i32: {defs: [GPRI32], uses: [GPRI32, GPRI32]}
  VCREATE_v4f32: {defs: [GPRV4F32], uses: [GPRF32]}
  VINSERT_v4f32: {defs: [GPRV4F32], uses: [GPRV4F32, GPRF32, imm, imm]}
  VEXTRACT_v4i32: {defs: [GPRI32], uses: [GPRV4I32, imm]}
  GLOBALSTORE_v4f32: {uses: [GPRV4F32, GPRI32, imm], is: [store]}
  BRANCH: {uses: [block], is: [jump]}
  BRANCH_COND_i32: {uses: [GPRI32, block], is: [branch]}
  RETURN: {is: [return]}
