def test_a_test_behind_a_symbolic_link_runs(mirkit, write, tmp_path, monkeypatch):
    write("real/t.mir", "# RUN: echo here | FileCheck %s\n# CHECK: here\n")
    (tmp_path / "link").symlink_to(tmp_path / "real")
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / "elsewhere")
    ran = mirkit("test", "../link/t.mir")
    assert ran.status == 0 and "1 passed" in ran.out
