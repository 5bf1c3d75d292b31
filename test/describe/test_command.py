import os
import subprocess

import pytest

LLVM_CONFIG = os.environ.get("MIRKIT_LLVM_CONFIG")


@pytest.fixture
def llvm_config(write, tmp_path):
    """Of an LLVM that has no headers."""
    write(
        "config", f'#!/bin/sh\ncase "$1" in --version) echo 21.1.0;; *) echo -I{tmp_path};; esac\n'
    )
    (tmp_path / "config").chmod(0o755)
    return str(tmp_path / "config")


def refusal(mirkit, config, output="a.description"):
    ran = mirkit("describe", "--llvm-config", config, "msp430", "-o", output)
    assert ran.status == 1 and not os.path.exists(output)
    return ran.err


def test_what_is_missing_is_named(mirkit, llvm_config, monkeypatch):
    assert "cannot run 'no-such-config'" in refusal(mirkit, "no-such-config")
    monkeypatch.setenv("CXX", "no-such-compiler")
    assert "needs a C++ compiler, and there is no 'no-such-compiler'" in refusal(
        mirkit, llvm_config
    )
    monkeypatch.setenv("CXX", "false")
    assert "LLVM's headers are not in" in refusal(mirkit, llvm_config)


def test_a_failed_build_names_the_version(mirkit, write, llvm_config, monkeypatch):
    write("llvm/CodeGen/TargetInstrInfo.h", "")
    monkeypatch.setenv("CXX", "false")
    assert "LLVM 21.1.0 does not build: it is written for LLVM 22" in refusal(mirkit, llvm_config)


def test_the_output_is_checked_first(mirkit, llvm_config):
    assert "must end in .description" in refusal(mirkit, llvm_config, "a.json")
    assert "folder does not exist" in refusal(mirkit, llvm_config, "no/a.description")


@pytest.mark.skipif(not LLVM_CONFIG, reason="compiles for a minute: set MIRKIT_LLVM_CONFIG")
def test_a_target_that_is_not_shipped(mirkit, write):
    write("f.ll", "define i16 @f(i16 %a, i16 %b) {\n  %c = sub i16 %b, %a\n  ret i16 %c\n}\n")
    folder = subprocess.check_output([LLVM_CONFIG, "--bindir"], text=True).strip()
    stop = ["-mtriple=msp430", "-stop-before=greedy", "f.ll", "-o", "f.mir"]
    subprocess.run([f"{folder}/llc", *stop], check=True)
    assert not mirkit(
        "describe", "--llvm-config", LLVM_CONFIG, "msp430", "-o", "m.description"
    ).status
    llc = ["llc", "--target-file=m.description", "f.mir", "-o", "-"]
    with open("f.mir") as file:
        assert (
            mirkit(*llc, "-run-pass=none").out.partition("body:")[2]
            == file.read().partition("body:")[2]
        )
    ran = mirkit(*llc, "-run-pass=regalloc", "--validate")
    assert ran.status == 0 and "$r13 = SUB16rr" in ran.out.replace("renamable ", "")
