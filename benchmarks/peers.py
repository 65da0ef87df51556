"""hmmvc beside sprocket, PocketSphinx and hmmlearn."""

import importlib.util
import json
import os
import subprocess
import sys
from collections.abc import Callable

from benchmarks.measuring import HMMVC, KEPT, ROOT, Bench, Cost, heading, row, seconds

# Idle BLAS threads spin, which would count against a peer's CPU time.
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def sprocket(bench: Bench) -> None:
    """Training and batch conversion beside sprocket-vc, which alone takes several minutes."""
    peer = _peer_costs("sprocket", bench, _run_sprocket)
    source, target = bench.reference_pair("train")
    test = bench.reference_pair("test")[0]
    peer_speed = seconds(test) / peer["convert"].cpu_s
    bench.reference_voice()

    heading("Beside sprocket (ratios are of CPU time; its imports are not counted, ours are)")
    row("sprocket: train", peer["train"], "on parallel sentences")
    row("sprocket: convert", peer["convert"], f"{peer_speed:.1f} x real time a core")
    alone = bench.train(None, target)[0]
    row("train on the target alone", alone, f"{peer['train'].cpu_s / alone.cpu_s:.1f} x faster")
    for kind in ("viterbi", "baum-welch"):
        cost = bench.train(source, target, "--config=joint", f"--set=phones.training={kind}")[0]
        row(f"joint, {kind}: train", cost, f"{peer['train'].cpu_s / cost.cpu_s:.1f} x faster")
    for preset in ["default", "neural"] if importlib.util.find_spec("torch") else ["default"]:
        cost, voice = bench.train(source, target, "--config", preset)
        ratio, cores = peer["train"].cpu_s / cost.cpu_s, cost.cpu_s / cost.wall_s
        row(f"{preset}: train, with report", cost, f"{ratio:.1f} x faster; {cores:.1f} cores busy")
        for speech in (test, test.parent):
            cost = bench.convert(voice, speech)
            speed = seconds(speech) / cost.cpu_s
            remark = f"{speed:.1f} x real time a core; {speed / peer_speed:.1f} x faster"
            row(f"{preset}: convert {seconds(speech) / 60:.1f} min", cost, remark)


def pocketsphinx(bench: Bench) -> None:
    """Forced alignment beside PocketSphinx and its pretrained English model."""
    corpus = bench.reference_pair("train")[1]
    command = (sys.executable, "-m", "benchmarks.run_pocketsphinx", corpus)
    peer = _peer_costs("pocketsphinx", bench, lambda _: {"align": bench.run(*command)})["align"]
    bench.reference_voice()

    heading(f"Beside PocketSphinx, aligning {seconds(corpus) / 60:.1f} min (ratios of CPU time)")
    row("PocketSphinx, pretrained", peer)
    first = bench.new_folder()
    for name, options in {
        "hmmvc align, training included": ("-o", first),
        "hmmvc align --model": ("-o", bench.new_folder(), "--model", first / "phones.model"),
    }.items():
        cost = bench.run(HMMVC, "align", corpus, *options)
        row(name, cost, f"{peer.cpu_s / cost.cpu_s:.1f} x as fast")


def hmmlearn(bench: Bench) -> None:
    """The HMM core beside hmmlearn."""
    print("\n### Beside hmmlearn\n")
    if status := subprocess.call([sys.executable, ROOT / "benchmarks" / "hmm.py"]):
        sys.exit(status)


def _peer_costs(name: str, bench: Bench, run: Callable[[Bench], dict]) -> dict[str, Cost]:
    saved = KEPT / f"{name}.json"
    if bench.reuse and saved.exists():
        print(f"\n{name}'s figures are an earlier run's, from {saved.relative_to(ROOT)}.")
    else:
        KEPT.mkdir(parents=True, exist_ok=True)
        saved.write_text(json.dumps(run(bench)))
    return {step: Cost(*cost) for step, cost in json.loads(saved.read_text()).items()}


def _run_sprocket(bench: Bench) -> dict[str, Cost]:
    here, environment = ROOT / "benchmarks", KEPT / "sprocket"
    python = environment / "bin" / "python"
    if not (environment / "installed").exists():
        install = [python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
        subprocess.run([sys.executable, "-m", "venv", environment], check=True)
        subprocess.run([*install, "-r", here / "sprocket-requirements.txt"], check=True)
        subprocess.run([*install, "--no-deps", "sprocket-vc==0.18.4"], check=True)
        (environment / "installed").touch()
    folders = [bench.corpora / "arctic" / part for part in ("bdl/extra", "slt/train", "bdl/test")]
    printed = subprocess.check_output(
        [python, "-W", "ignore", here / "run_sprocket.py", *folders, bench.new_folder()],
        env=os.environ | ONE_THREAD,
    )
    return {step: Cost(**cost) for step, cost in json.loads(printed.splitlines()[-1]).items()}
