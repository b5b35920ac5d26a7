"""The pages about what is deployed: projects, environments and jobs."""

from flask import Blueprint, abort, render_template, request

from ssisdb.dashboard.arguments import LARGEST_ID
from ssisdb.dashboard.sign_in import viewer

SHOWN_HISTORY = 200

pages = Blueprint("inventory", __name__)


@pages.get("/projects")
def projects() -> str:
    return render_template("projects.html", rows=viewer().query("projects", id=0))


@pages.get(f"/projects/<int(min=1, max={LARGEST_ID}):project_id>")
def project(project_id: int) -> str:
    query = viewer().query
    found = query("projects", id=project_id)
    if not found:
        abort(404, f"There is no project {project_id}, or you may not see it.")
    parts = {name: query(f"project_{name}", id=project_id) for name in ("packages", "parameters", "references")}
    return render_template("project.html", project=found[0], versions=query("project_versions", id=project_id), **parts)


@pages.get("/environments")
def environments() -> str:
    return render_template("environments.html", rows=viewer().query("environment_variables"))


@pages.get("/jobs")
def jobs() -> str:
    from ssisdb.jobs.client import Jobs

    chosen = request.args.get("name") or None
    with Jobs(viewer().options.text()) as client:
        listed = client.list()
        if chosen and chosen not in (job.name for job in listed):
            abort(404, "There is no such job, or you may not see it.")
        history = client.history(chosen, limit=SHOWN_HISTORY)
    return render_template("jobs.html", jobs=listed, chosen=chosen, history=history)
