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
  LOADCONST_i32: {defs: [GPRI32], uses: [imm], is: [rematerializable], means: op0 = op1}
  LOADCONST_f32: {defs: [GPRF32], uses: [any], means: op0 = op1}
  GET_GLOBAL_ID: {defs: [GPRV4I32], means: op0 = 0}  # a run is the first work item
  CUSTOM_ADD_i32: {defs: [GPRI32], uses: [GPRI32, GPRI32], is: [commutable], means: op0 = op1 + op2}
  SMUL_i32: {defs: [GPRI32], uses: [GPRI32, GPRI32], is: [commutable], means: op0 = op1 * op2}
  BINARY_OR_i32: {defs: [GPRI32], uses: [GPRI32, GPRI32], is: [commutable], means: op0 = op1 | op2}
  SHL_i32: {defs: [GPRI32], uses: [GPRI32, GPRI32], means: op0 = op1 << (op2 & 31)}
  VCREATE_v4f32: {defs: [GPRV4F32], uses: [GPRF32], means: "op0 = concat(op1, op1, op1, op1)"}
  VINSERT_v4f32:  # elements count from 1
    defs: [GPRV4F32]
    uses: [GPRV4F32, GPRF32, imm, imm]
    means: op0 = insert(op1, 32 * (op3 - 1 & 3), op2)
  VEXTRACT_v4i32: {defs: [GPRI32], uses: [GPRV4I32, imm], means: op0 = op1 >> 32 * (op2 - 1 & 3)}
  GLOBALSTORE_v4f32: {uses: [GPRV4F32, GPRI32, imm], is: [store], means: "store(op1 + op2, op0)"}
  BRANCH: {uses: [block], is: [jump], means: branch(op0)}
  BRANCH_COND_i32: {uses: [GPRI32, block], is: [branch], means: "branch(op1, ne(op0, 0))"}
  RETURN: {is: [return], means: leave()}
