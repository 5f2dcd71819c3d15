async def test_sections_come_from_the_user_then_from_the_trusted_project(own):
    own.user("prompts/architect.md", "## method\nUser's.\n## answer\nUser's.")
    own.project(".protoagent/prompts/Architect.md", "\ufeff## Answer\r\nProject's.\r\n")
    assert (await own.extensions()).prompts["architect"]["answer"] == "User's."
    own.trust()
    expected = {"architect": {"method": "User's.", "answer": "Project's."}}
    assert (await own.extensions()).prompts == expected


async def test_a_misspelt_role_or_section_is_pointed_out(own):
    own.user("prompts/architect.md", "## metod\nA\n## style\nB")
    own.user("prompts/codr.md", "C")
    section, role = (await own.extensions()).warnings
    assert "'metod' adds a section and replaces none. Did you mean 'method'?" in section
    assert "codr.md: there is no role 'codr'. Did you mean 'coder'?" in role
