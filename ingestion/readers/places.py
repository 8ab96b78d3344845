"""Name pages or slides in a warning."""


def name_places(numbers: list[int], unit: str = "Page") -> str:
    runs: list[list[int]] = []
    for number in numbers:
        if runs and runs[-1][-1] == number - 1:
            runs[-1].append(number)
        else:
            runs.append([number])
    listed = ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 2 else ", ".join(map(str, run)) for run in runs)
    return f"{unit}s {listed}" if len(numbers) > 1 else f"{unit} {listed}"
