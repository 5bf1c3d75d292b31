# A 32-bit machine with a floating-point unit. docs/own-target.md takes generic MIR to its registers.
version: 1
name: tiny
pointer-bits: 32

registers:
  R{n}: {numbers: [0, 7], bits: 32}
  F{n}: {numbers: [0, 3], bits: 32}

classes:
  GPR: {registers: ["R{n}"], store: SPILL, load: RELOAD}
  FPR: {registers: ["F{n}"], store: FSPILL, load: FRELOAD}

banks:
  int: {classes: [GPR]}
  float: {classes: [FPR], holds: [floats]}

legal:
  G_ADD G_MUL G_UMULH G_AND G_FADD: [s32]
  G_LOAD G_STORE G_PTR_ADD: [s32]

rules: tiny.rules

opcodes:
  LI: {defs: [GPR], uses: [imm], is: [rematerializable], means: op0 = op1}
  ADD: {defs: [GPR], uses: [GPR, GPR], is: [commutable], means: op0 = op1 + op2}
  AND: {defs: [GPR], uses: [GPR, GPR], is: [commutable], means: op0 = op1 & op2}
  MUL: {defs: [GPR], uses: [GPR, GPR], is: [commutable], means: op0 = op1 * op2}
  MULHU: {defs: [GPR], uses: [GPR, GPR], means: "op0 = (zext(op1, 64) * zext(op2, 64))[32:64]"}
  FADD: {defs: [FPR], uses: [FPR, FPR], means: "op0 = fadd(op1, op2)"}
  LW: {defs: [GPR], uses: [GPR], is: [load], means: "op0 = load(op1, 32)"}
  FLW: {defs: [FPR], uses: [GPR], is: [load], means: "op0 = load(op1, 32)"}
  SW: {uses: [GPR, GPR], is: [store], means: "store(op1, op0)"}
  FSW: {uses: [FPR, GPR], is: [store], means: "store(op1, op0)"}
  RET: {is: [return, variadic], means: leave()}
