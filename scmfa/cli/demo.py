"""The `demo` command: the main jobs in turn, on a collection that it paints."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from scmfa.cli import options as o
from scmfa.cli.attribute import print_predictions
from scmfa.cli.audit import print_audit
from scmfa.cli.explore import print_influence
from scmfa.cli.learn import print_evaluation, print_training
from scmfa.cli.search import print_recommendation
from scmfa.cli.terminal import print_json, say, warn
from scmfa.errors import UserError

if TYPE_CHECKING:
    from scmfa.dataset.collection import Collection
    from scmfa.storage.workspace import Workspace

_NOTICE = "The demo's paintings are synthetic: procedural painters made them, and no real artist is involved."


def demo(
    folder: Annotated[Path, Argument(help="Where the paintings and their workspace go.")] = Path("scmfa-demo"),
    json: o.Json = False,
    jobs: o.Jobs = None,
) -> None:
    """Paint a small synthetic collection, and run the main commands on it."""
    from scmfa.attribution.audit import audit
    from scmfa.attribution.evaluate import evaluate, plot_evaluation
    from scmfa.attribution.predict import predict
    from scmfa.attribution.train import train
    from scmfa.config import Config
    from scmfa.dataset.collection import Collection
    from scmfa.dataset.synthetic import paint_collection
    from scmfa.maps.files import write_influence
    from scmfa.maps.influence import analyze_influence
    from scmfa.search.indexing import update_index
    from scmfa.search.recommend import recommend
    from scmfa.storage.outputs import Outputs
    from scmfa.web.site import write_report

    def show(command: str, printer: Callable[..., None], *results: object) -> None:
        if not json:
            say("", f"$ scmfa {command}")
            printer(*results)

    notice = folder / "SYNTHETIC.txt"
    if any(folder.glob("*")) and not notice.is_file():
        raise UserError(f"{folder} holds other files. Name a new folder: scmfa demo FOLDER")
    folder.mkdir(parents=True, exist_ok=True)
    if not notice.exists():
        notice.write_text(_NOTICE + "\n")
    (warn if json else say)(_NOTICE)
    with Outputs(folder).replacing(folder / "paintings") as new:
        table = folder / "paintings" / paint_collection(new).name
        query = table.parent / (painted := Collection.load(new / table.name)).names[(painted.split or []).index("test")]
    workspace = o.open_workspace(folder / "workspace", jobs)
    collection = workspace.collection(table)

    with workspace.writing():
        if _holds_users_work(workspace, collection):
            raise UserError(
                f"{folder} holds a model, index or labels of your own. Name a new folder: scmfa demo FOLDER"
            )
        training = train(workspace, collection, ["artist", "style"], Config.preset())
        show(f"train {table} --task artist --task style", print_training, workspace, training)
        evaluations = evaluate(workspace, collection)
        for evaluation in evaluations:
            plot_evaluation(workspace, evaluation)
            show(f"evaluate --task {evaluation.task}", print_evaluation, evaluation)
        show(f"predict {query} --top 3", print_predictions, predict(training.models, [query], workspace.runner, top=3))
        (similar,) = recommend(update_index(workspace, collection).index, workspace.runner, [query], top=4)
        show(f"index && scmfa recommend {query} --top 4", print_recommendation, similar)
        show("audit", print_audit, audit(workspace, collection))
        resemblance = analyze_influence(workspace, collection)
        write_influence(workspace, resemblance)
        show("influence", print_influence, resemblance)
        page = write_report(workspace, collection).page
    onward = f"To go on from here, add --workspace {workspace.path} to any command, such as scmfa serve for the app."
    show("report", say, onward, f"Open {page}")
    if json:
        print_json({"synthetic": True, "report": str(page)} | {each.task: each.scores for each in evaluations})


def _holds_users_work(workspace: "Workspace", collection: "Collection") -> bool:
    """Whether the workspace has gone on to another collection, or has a model that the demo did not train."""
    from scmfa.attribution.tasks import trained_models
    from scmfa.storage import provenance

    last = workspace.last_collection()
    return bool(last and last.exists() and not last.samefile(collection.path)) or any(
        model.about["config"]["name"] != "default"
        or not provenance.is_current(model.about["provenance"], provenance.of_labels(collection, model.task))
        for model in trained_models(workspace)
    )
