from ops.verification import run_checks


def find_faults():
    return [fault for faults in run_checks().values() for fault in faults]
