"""A sweep, or with `--cfg job` or `dry_run=true` a look at one."""

from argparse import Namespace

from ..config.composer import Composer
from ..config.job import read_job
from ..config.render import render
from ..messages import complain, typed
from . import DONE, FAILED


def main(arguments: Namespace) -> int:
    job = read_job(Composer(arguments.config_dir), arguments.words, arguments.multirun)
    if arguments.cfg:
        print(render(job), end="")
        return DONE

    from ..session import prepare, run_sweep
    from ..terminal import make_console, print_results

    console = make_console()
    if job.settings.dry_run:
        from .workload import workload

        console.print(workload(prepare(job, console)[0], job.settings.home))
        return DONE

    outcome = run_sweep(job, typed(arguments.argv), console)
    print_results(console, outcome.results, outcome.manifest)
    console.print(f"\nReport and tables: {outcome.out / 'report.html'}")
    if arguments.multirun or job.paper:
        places = [w for w in arguments.words if w.startswith(("home=", "mlflow.", "optuna."))]
        console.print(f"Next: {typed(['ui', *places])}")
    else:
        tuning = [word for word in arguments.argv if word != "tune=none"]
        console.print(f"Next, to tune: {typed([*tuning, '-m'])}")
    for service, problem in outcome.problems.items():
        complain(
            f"error: {service} is missing records: {problem}\n"
            "The results are stored, and the same command fills them in once that is mended."
        )
    failed = outcome.problems or any(result.status == "failed" for result in outcome.results)
    return FAILED if failed else DONE
