"""Measure the API and whole payments on the real processes, with authentication on and provider rate limits off."""

import argparse

from bench.rig import running_rig
from bench.speed import api, lifecycle, stages, usage

PARTS = ["api", "life", "stages"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.speed", description=__doc__)
    parser.add_argument("parts", nargs="*", default=PARTS, help=f"any of {', '.join(PARTS)} (default: all)")
    parser.add_argument("--api-rate", type=float, default=500, help="requests a second, if capacity allows")
    parser.add_argument("--api-seconds", type=float, default=60)
    parser.add_argument("--life-rate", type=float, default=58, help="payments a second")
    parser.add_argument("--life-seconds", type=float, default=300)
    parser.add_argument("--stage-payments", type=int, default=1000)
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()}")
    print(usage.machine(), flush=True)
    if "api" in options.parts:
        with running_rig(web_workers=2) as rig:
            api.measure(rig, options.api_rate, options.api_seconds)
    if "life" in options.parts:
        with running_rig() as rig:
            lifecycle.measure(rig, options.life_rate, options.life_seconds)
    if "stages" in options.parts:
        with running_rig() as rig:
            stages.measure(rig, options.stage_payments)


if __name__ == "__main__":
    main()
