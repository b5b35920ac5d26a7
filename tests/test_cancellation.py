import threading

from ssisdb.cancellation import Cancellation


def test_a_block_does_not_end_while_it_is_being_interrupted():
    """Its end may free what the interrupt is using, as closing an ODBC cursor does."""
    cancellation, order = Cancellation(), []
    begun, left = threading.Event(), threading.Event()

    def interrupt():
        begun.set()
        left.wait(0.2)
        order.append("interrupted")

    stopper = threading.Thread(target=cancellation.request)
    with cancellation.interrupting(interrupt):
        stopper.start()
        begun.wait()
    order.append("left")
    left.set()
    stopper.join()

    assert order == ["interrupted", "left"]
