import pytest

from grantpath import Predictor
from grantpath.files.calls import rows
from grantpath.files.checking import read_call
from grantpath.taxonomy import Node, Taxonomy


@pytest.fixture(scope="session")
def tree():
    return Taxonomy(
        [
            Node("01", "哲学"),
            Node("07", "理学"),
            Node("08", "工学"),
            Node("A", "Arts, Crafts and 3D Design"),
            Node("B", "Biology of a Cell"),
            Node("0710", "微生物多样性、分类与系统发育", "07"),
            Node("0801", "力学", "08"),
            Node("0812", "计算机科学与技术", "08"),
            Node("081201", "计算机系统结构", "0812"),
        ]
    )


@pytest.fixture(scope="session")
def predictor():
    return Predictor(device="cpu", threads=1)


@pytest.fixture
def read(tree):
    """A file's proposals, each as its id, title, keywords, abstract and declared codes."""

    def fields(table, row):
        found = rows.text_fields(table, row)
        declared = rows.declared_codes(table, row, tree).codes
        return found["id"], found["title"], found["keywords"], found["abstract"], declared

    def read(content, **options):
        table = read_call(content, taxonomy=tree, **options)
        return [fields(table, row) for row in table]

    return read


@pytest.fixture
def call():
    """A call for the starter model: a wrong code, a row without text, and text that looks like formulae."""
    return [
        ["2027年度清单"],
        ["编号", "项目名称", "关键词", "申请代码1", "经费", "备注"],
        ["a", "混凝土桥墩的抗震性能", "混凝土；抗震；框架结构", "", 58.5, "=1+1"],
        [],
        ["b", "", "", "0812", 20, "@SUM(A1)"],
        ["c", "氮肥对水稻产量的影响", "水稻；氮肥；栽培", "702 物理学", -3, "<r><t>x</t></r>"],
    ]
