"""Real packages and their authors' own files."""

import shutil

from tests.support.running import run


def test_product_transformations_gives_its_published_output(shared, tmp_path):
    chapter = shared / "corpus/PacktPublishing__Hands-On-Data-Science-with-SQL-Server-2017/Chapter08"
    for name in ("Categories.csv", "Products.csv"):
        shutil.copy(chapter / "CSVs" / name, tmp_path)
    package = next(chapter.rglob("ProductTransformations.dtsx"))
    result = run(package, paths={r"C:\SQLDS\CH9_Data_Transformations_with_Other_Tools\CSVs": tmp_path})
    assert result.succeeded, result
    # The published file was saved again as UTF-8, and SSIS leaves the order of ties undefined.
    published = (chapter / "CSVs/ProductsWithCategories.csv").read_text("utf-8-sig").splitlines()
    written = (tmp_path / "ProductsWithCategories.csv").read_text("utf-16").splitlines()
    assert (len(written), written[0], sorted(written)) == (296, published[0], sorted(published))
