; RUN: not mirkit validate --log %S/add128.log | FileCheck %s
; CHECK: refuted: instruction-select on 'add128'
;
; llc 22's GlobalISel selects this addition wrongly on X86: it inverts the carry.
; add128.log is what this command writes to standard error:
;
;   llc-22 -global-isel -stop-after=instruction-select -print-after-all add128.ll -o /dev/null
target triple = "x86_64"

define i128 @add128(i128 %a, i128 %b) {
  %sum = add i128 %a, %b
  ret i128 %sum
}
