import pytest


@pytest.mark.parametrize("name", ["agent.py", "rules.py"])
def test_a_python_file_saved_as_utf16_is_told_to_be_saved_as_utf8(project, name):
    project.agent("import rules\nAgent = Sound")
    project.write(name, "LIMIT = 1\n".encode("utf-16"))
    project.scenario()
    project.run().expect(3, "saved as UTF-16", '"UTF-8"')
