"""An Optuna search that goes on until its budget ends: python3 search.py [CREDITS]"""

import sys
import time
from concurrent.futures import FIRST_COMPLETED, Future, wait

import optuna

import gridbroker

TRIALS_AT_ONCE = 4


def loss(x: float, y: float) -> float:
    time.sleep(0.2)  # It stands for the training of a model.
    return (x - 2) ** 2 + (y + 1) ** 2


def search(study: optuna.Study, executor: gridbroker.Executor) -> None:
    trials: dict[Future[float], optuna.Trial] = {}
    exhausted = False
    while trials or not exhausted:
        while len(trials) < TRIALS_AT_ONCE and not exhausted:
            trial = study.ask()
            x, y = trial.suggest_float("x", -10, 10), trial.suggest_float("y", -10, 10)
            trials[executor.submit(loss, x, y)] = trial
        for future in wait(trials, return_when=FIRST_COMPLETED).done:
            trial = trials.pop(future)
            try:
                study.tell(trial, future.result())
            except gridbroker.BudgetExhausted:
                study.tell(trial, state=optuna.trial.TrialState.FAIL)
                exhausted = True


def main() -> None:
    study = optuna.create_study()
    with gridbroker.Executor(budget=sys.argv[1] if len(sys.argv) > 1 else 0.01, name="search") as executor:
        search(study, executor)
    done = study.get_trials(states=[optuna.trial.TrialState.COMPLETE])
    print(f"{len(done)} trials for {executor.status.spent} credits")
    if done:
        print(f"the best is {study.best_params}, with a loss of {study.best_value:.3f}")


if __name__ == "__main__":
    main()
