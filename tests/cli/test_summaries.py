def test_no_summary_is_cut_off_in_80_columns(cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    lines = cli("--help").out.split("Commands:\n")[1].splitlines()
    assert lines
    assert [line for line in lines if line.endswith("...")] == []
