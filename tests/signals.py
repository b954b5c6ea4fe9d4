import signal


def heed_ctrl_c():
    """For `preexec_fn`: a test run in the background would pass on an ignored Ctrl-C."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
