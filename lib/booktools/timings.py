"""Report how long each chapter takes to run, one at a time: python -m booktools.timings"""

from booktools import notebooks


def main() -> None:
    print(f"{'chapter':<24}{'seconds':>9}{'CPU':>7}")
    for path in notebooks.chapters():
        run = notebooks.run(notebooks.read(path), path.parent)
        print(f"{path.stem:<24}{run.seconds:>9.1f}{run.cpu_seconds:>7.1f}", flush=True)


if __name__ == "__main__":
    main()
