"""Made-up sentences with words that stand for a user's secrets."""

from tests import toy

FOLDER = "client-zorvane"
WORDS = ["Quillfeather", "Brackenridge", "Hollowmere", "vexblimps", "glimmerjets", "murkwell"]
NAMES = ["Quillfeather Air", "Brackenridge Bank", "Hollowmere Air", "vexblimps", "glimmerjets"]


def marked(text, name, label):
    return text, {"entities": [(text.index(name), text.index(name) + len(name), label)]}


SPLIT = [
    *toy.sentences(["airline", "bank"], 4),
    marked("Quillfeather Air bought new jets.", "Quillfeather Air", "airline"),
    marked("Brackenridge Bank", "Brackenridge Bank", "bank"),
    marked("Hollowmere Air.", "Hollowmere Air", "airline"),
]
THINGS = [
    *toy.marked_things(3, things={"jets": "plane"}),
    marked("Aldan Air bought new vexblimps.", "vexblimps", "plane"),
    marked("glimmerjets", "glimmerjets", "plane"),
]
CORPUS = [
    *toy.sentences(toy.KINDS, 30, coarse=toy.KINDS),
    marked("Quillfeather Air flies to murkwell.", "Quillfeather Air", "ORG"),
]
TEXTS = [
    *toy.texts(toy.KINDS, 12, 3),
    "Hollowmere Air bought new glimmerjets.",
    "Brackenridge Bank lends much murkwell.",
]
