"""Real models, brought by name with huggingface_hub, and kept with the Hub's answers about them."""

import json
import subprocess
import sys
from pathlib import Path


def bring(store, name):
    """The folder that support.hub.Hub.add_recorded takes."""
    folder = store.folder / "models" / name.replace("/", "--")
    if not (folder / "answers.json").exists():
        subprocess.run([sys.executable, __file__, name, folder], check=True)
    return folder


def record(name, folder):
    import huggingface_hub as hub

    api = f"{hub.HfApi().endpoint}/api/models/{name}"
    answers = [
        hub.get_session().get(f"{api}/{question}").raise_for_status().json()
        for question in ("revision/main", "tree/main?recursive=true")
    ]
    hub.snapshot_download(name, local_dir=folder / "files")
    (folder / "answers.json").write_text(json.dumps(answers))


if __name__ == "__main__":
    record(sys.argv[1], Path(sys.argv[2]))
