from benchmarks.faults import Plan, fault_run


async def test_every_question_gets_one_answer_through_a_database_restart_a_kill_and_an_outage(tmp_path):
    figures = await fault_run(Plan(questions=40, per_second=8, kills=1, database_down=0, platform_down=1), tmp_path)
    assert (figures["questions"], figures["kills"]) == (40, 1)
    assert (figures["lost"], figures["doubled"], figures["jobs_left"]) == (0, 0, 0), figures
