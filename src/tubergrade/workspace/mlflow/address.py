"""Where MLflow's pages are. MLflow itself takes seconds to import."""

import os
import re

PORT_VARIABLE = "TUBERGRADE_MLFLOW_PORT"  # for links to the embedded store


def pages_url() -> str:
    uri = os.environ.get("MLFLOW_TRACKING_URI", "")
    # Without a password, which would otherwise stand in every link.
    if uri.startswith("http"):
        return re.sub(r"//[^/]*@", "//", uri.rstrip("/"))
    return f"http://127.0.0.1:{os.environ.get(PORT_VARIABLE, 5000)}"
