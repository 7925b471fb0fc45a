"""The papers' experiments. A study also reads the outputs of the trainings that it names."""

from tubergrade.assets.split import split
from tubergrade.studies.settings import StudySettings, trainings_of
from tubergrade.workspace.context import StepContext
from tubergrade.workspace.mlflow.study_runs import publish_study
from tubergrade.workspace.step import step
from tubergrade.workspace.summaries import SplitSummary, StudySummary


@step(deps=[split], each="study", params=StudySettings, group="studies", publish=publish_study, presents=True)
def study(context: StepContext, settings: StudySettings) -> StudySummary:
    """Compare one study's variants on the test photos, in a table, plots and pictures."""
    from tubergrade.studies.catalogue import STUDIES
    from tubergrade.studies.report import write_report
    from tubergrade.workspace.studying import run_study

    trainings = trainings_of(context.item, settings)
    report = run_study(context, settings, trainings)
    write_report(context.out, f"# {context.item}\n\n{STUDIES[context.item].question}\n", report)
    data = context.read(SplitSummary, "split")
    return StudySummary(trainings=len(trainings), dataset=data.dataset, test_set=data.test_set)
