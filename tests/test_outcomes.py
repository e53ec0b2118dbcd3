def test_a_sound_agent_passes(project):
    project.agent("Agent = Sound")
    project.scenario()
    project.run().expect(0, "PASSED: 1 of 1")
