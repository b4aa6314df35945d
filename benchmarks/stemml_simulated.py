"""Does the fit recover a known model? `python -m benchmarks.stemml_simulated`."""

from prosodyfe_plugins.stemml.fitting.parameters import GLOBALS
from tests.stemml_simulation import TRUTH, errors, recover, simulate


def main() -> None:
    clean = simulate(20)
    noisy = simulate(20, noise_st=0.3)
    faulty = simulate(20, noise_st=0.3, octaves=0.03, misaligned=0.1)
    columns = [errors(recover(made), made[:18]) for made in (clean, noisy, faulty)]
    print("| Error in | Clean | 0.3 st of noise | and 3% octave slips, 10% misaligned |")
    for name in columns[0]:
        label = f"{name} (truly {getattr(TRUTH, name)})" if name in GLOBALS else name
        print(f"| {label} | " + " | ".join(f"{column[name]:.3f}" for column in columns) + " |")


if __name__ == "__main__":
    main()
