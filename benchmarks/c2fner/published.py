"""Figures quoted from Ma et al., Coarse-to-fine Few-shot Learning for NER (2023)."""

# Micro and macro F1, by coarse corpus, then method, then fine labels and shots.
SCORES: dict[str, dict[str, dict[tuple[int, int], tuple[float, float]]]] = {}


def _add(corpus: str, columns: list[tuple[int, int]], rows: dict[str, str]) -> None:
    for method, row in rows.items():
        numbers = [float(number) for number in row.split()]
        pairs = zip(numbers[::2], numbers[1::2], strict=True)
        SCORES.setdefault(corpus, {})[method] = dict(zip(columns, pairs, strict=True))


# Tables 2 and 4.
_add(
    "fewnerd",
    [(39, 1), (39, 5), (66, 1), (66, 5)],
    {
        "plain": "17.36 18.09 37.78 36.08 13.22 14.41 37.45 34.38",
        "protonet": "4.98 5.11 21.04 19.28 5.39 4.77 20.72 19.95",
        "SCL": "18.52 19.41 40.87 38.85 16.45 17.43 39.20 38.08",
        "nnshot": "13.76 11.38 31.72 30.23 10.12 9.08 28.96 29.52",
        "structshot": "15.06 12.80 33.53 31.96 11.53 10.33 30.83 31.47",
        "CONTaiNER": "12.96 12.66 29.45 25.23 13.56 12.21 24.91 20.74",
        "FCDC": "17.80 16.65 37.74 36.51 15.25 14.12 38.14 36.04",
        "finetune": "28.19 30.80 42.88 42.03 25.89 27.72 40.27 41.62",
        "no-margin": "20.28 22.15 40.06 39.71 19.11 19.09 37.39 38.96",
        "no-mixtures": "23.57 24.90 42.30 39.74 20.01 22.35 39.20 38.01",
    },
)
# Table 3.
_add(
    "ontonotes",
    [(39, 5), (66, 5)],
    {
        "plain": "34.11 28.86 33.73 31.81",
        "protonet": "20.50 18.82 19.84 19.92",
        "SCL": "34.28 29.83 30.19 29.45",
        "nnshot": "25.11 21.56 15.20 14.83",
        "structshot": "26.48 23.21 18.27 17.53",
        "CONTaiNER": "28.74 24.32 23.37 21.25",
        "FCDC": "33.06 28.56 28.89 28.44",
        "finetune": "36.50 33.65 35.84 35.42",
    },
)
_add(
    "conll2003",
    [(39, 5), (66, 5)],
    {
        "plain": "27.59 24.57 24.81 23.74",
        "protonet": "16.13 16.69 16.09 16.27",
        "SCL": "26.25 23.34 25.04 24.11",
        "nnshot": "18.49 16.91 18.38 18.04",
        "structshot": "19.41 17.79 19.27 19.10",
        "CONTaiNER": "15.05 15.38 14.24 15.01",
        "FCDC": "29.32 26.21 27.11 26.91",
        "finetune": "32.83 31.87 32.08 33.68",
    },
)

# Table 5: F1 of plain BERT, SCL and the paper's method.
LONG_TAIL = {
    "event-election": (14.04, 16.73, 21.35),
    "building-restaurant": (17.34, 18.02, 24.88),
    "product-train": (27.36, 34.63, 37.33),
    "building-hotel": (27.23, 31.27, 41.50),
    "building-airport": (57.12, 59.46, 69.90),
    "other-educationaldegree": (35.68, 39.61, 49.10),
    "product-ship": (40.50, 42.44, 49.96),
}
