from gitnotebook.services.sandbox import SandboxStart


def test_without_a_boot_id_a_clock_that_was_set_is_no_restart():
    earlier = SandboxStart("", came_up=1000, asked=9000)
    assert not SandboxStart("", came_up=1300, asked=9500).is_after(earlier)
    assert SandboxStart("", came_up=9200, asked=9500).is_after(earlier)
