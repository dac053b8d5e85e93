"""Following a run's progress log over a connection that may drop."""

from testbed.remote import run_progress


def test_an_answer_that_breaks_off_is_asked_for_again(monkeypatch):
    monkeypatch.setattr(run_progress, "_RETRY", 0)
    answers = iter(["motd\n@begin\n1\none\ntw@end\n", "@begin\n0\ntw", "@begin\n0\ntwo\n@end\n"])
    shown = []
    run_progress.follow("r", lambda _: next(answers), shown.append, 60)
    assert shown == ["one", "The connection is lost; trying again for 60 s.", "two"]
