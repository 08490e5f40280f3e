"""Build the project's wandb dashboard: accuracy against damage, methods side by side, and EM and loss traces."""

import argparse
from collections.abc import Sequence

import wandb_workspaces.reports.v2 as panels
import wandb_workspaces.workspaces as workspaces

from lpcd.api.registry import DETECTORS, SCORERS

STEP = "trainer/global_step"


def dashboard(entity: str, project: str, own_methods: Sequence[str] = ()) -> workspaces.Workspace:
    """Lay out panels for the keys that ``logger=wandb`` logs. Only saving the result needs the server."""

    def bars(score: str, methods: Sequence[str]) -> panels.BarPlot:
        return panels.BarPlot(title=score, metrics=[f"{score}/{name}" for name in (*methods, *own_methods)])

    sections: dict[str, list] = {
        "Accuracy against damage": [
            panels.LinePlot(title=f"{score} against {axis}", x=axis, metric_regex=f"^curve/{score}/")
            for score, axis in [("ami", "rate"), ("nmi", "rate"), ("ari", "rate"), ("nmi", "mixing"), ("nmi", "z_out")]
        ],
        "Methods side by side": [
            *(bars(score, list(DETECTORS)) for score in ("ami", "nmi", "ari", "seconds")),
            *(bars(score, list(SCORERS)) for score in ("auc", "precision")),
        ],
        "EM and training": [
            panels.LinePlot(title=title, x=STEP, metric_regex=f"^trace/{pattern}/")
            for title, pattern in [("EM: alpha", "em/alpha"), ("EM: beta", "em/beta"), ("Losses", ".*loss")]
        ],
        "Tables and figures": [
            panels.WeavePanelSummaryTable(table_name="summary"),
            panels.MediaBrowser(media_keys=["figures/repair", "figures/nmi", "figures/ami"]),
        ],
    }
    return workspaces.Workspace(
        entity=entity,
        project=project,
        name="lpcd",
        sections=[workspaces.Section(name=name, panels=shown, is_open=True) for name, shown in sections.items()],
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("entity", help="your wandb user or team")
    parser.add_argument("--project", default="lpcd")
    parser.add_argument("--methods", nargs="*", default=[], help="variants and methods of your own to show too")
    parser.add_argument("--save", action="store_true", help="send it to wandb; without this it is only listed")
    arguments = parser.parse_args()
    workspace = dashboard(arguments.entity, arguments.project, arguments.methods)
    for section in workspace.sections:
        print(f"{section.name}: {len(section.panels)} panels")
    if arguments.save:
        print(workspace.save().url)


if __name__ == "__main__":
    main()
