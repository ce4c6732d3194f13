"""How well `meaning` ranks, by words and by example. It downloads the model."""

import csv
import tempfile
from pathlib import Path

import lookalike
from benchmarks.measuring import DATA, pictures, print_table

WORDS = {
    "English": dict(
        enumerate(
            [
                *("african people", "beach", "ancient buildings", "bus", "dinosaur"),
                *("elephant", "flower", "horse", "mountain", "food"),
            ]
        )
    ),
    "German": {3: "Bus", 5: "Elefant", 6: "Blume", 7: "Pferd", 8: "Berg"},
    "Japanese": {3: "バス", 5: "象", 6: "花", 7: "馬", 8: "山"},
}
METHODS = ["combined:meaning=0", "meaning", "meaning:rerank=on", "combined"]


def by_words(home):
    (home / "both").mkdir()
    for name in ("coco", "wang"):
        (home / "both" / name).symlink_to(DATA / name)
    results = lookalike.evaluate(home / "both", DATA / "coco-captions.csv")
    for cut in (1, 5, 10):
        recall = results.mean("meaning", f"recall_at_{cut}").value
        yield [f"COCO's captions: recall at {cut}", f"{recall:.3f}"]
    for language, words in WORDS.items():
        rows = [(path.name, words.get(int(path.stem) // 100, "")) for path in pictures("wang")]
        with open(home / "words.csv", "w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("image", "caption"), *rows])
        results = lookalike.evaluate(DATA / "wang", home / "words.csv")
        yield [f"Wang's classes, in {language}: mAP", f"{results.mean('meaning', 'map').value:.3f}"]


def main():
    with tempfile.TemporaryDirectory() as home:
        print_table(["By words", ""], list(by_words(Path(home))))
    rows = []
    for name, truth in {"wang": "hundreds", "holidays": "hundreds", "corel": "folders"}.items():
        results = lookalike.evaluate(DATA / name, truth, METHODS, meaning=True)
        rows.append([name, *(f"{results.mean(method, 'map').value:.3f}" for method in METHODS)])
    print_table(["By example: mAP", *(f"`{method}`" for method in METHODS)], rows)
