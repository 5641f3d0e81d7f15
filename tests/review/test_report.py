import json
import os
import shutil

import numpy as np
import pytest

from napari_elastic_am import check_annotations

MARKUP = '</script><b id=mine>$x & "é"</b>'
FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --window-size=1366,900"
)


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    webdriver = pytest.importorskip("selenium.webdriver")
    program, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (program and driver):
        pytest.skip("There is no chromium with its chromedriver.")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    profile = f"--user-data-dir={tmp_path_factory.mktemp('profile')}"
    for flag in (*FLAGS.split(), profile, *["--no-sandbox"] * is_root):
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as opened:
        yield opened


def test_the_report_in_a_browser(browser, heads, model, outlines, tmp_path, one_model):
    def find(selector):
        return browser.find_elements("css selector", selector)

    def texts(selector):
        return [element.text for element in find(selector)]

    def choose(box, option):
        next(one for one in find(f"#{box} option") if one.text == option).click()

    wrong, names = outlines.copy(), [f"head{index}" for index in range(30)]
    wrong[3], wrong[7], names[3] = outlines[3, ::-1], outlines[7] + np.array([0, 4]), MARKUP
    check_annotations(heads.images, landmarks=wrong, template=model.template, names=names).save(
        tmp_path
    )
    browser.get("about:blank")
    browser.get_log("performance")
    browser.get(address := (tmp_path / "report.html").as_uri())
    assert texts("#summary")[0].startswith("2 of 30 flagged")
    assert texts("#gallery b")[:2] == [f"1. {MARKUP}", "2. head7"]
    assert not find("#mine")
    assert len(find("#distributions svg")) == 3
    assert len(find("#gallery image")) == 30

    find(".reason")[1].click()
    assert texts("#gallery b") == ["2. head7"]
    find("#gallery .card")[0].click()
    assert "px right" in texts("dialog")[0]
    find("dialog")[0].click()
    choose("filter", "all")
    choose("view", "Table")
    find("#search")[0].send_keys("HEAD2")
    find("th")[1].click()
    expected = ["head2", *(f"head{index}" for index in range(20, 30))]
    assert texts("td:nth-child(2)") == expected
    find("th")[1].click()
    assert texts("td:nth-child(2)") == expected[::-1]

    assert not browser.get_log("browser")
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    asked = {e["params"]["request"]["url"] for e in events if e["method"].endswith("WillBeSent")}
    assert {url for url in asked if not url.startswith("data:")} == {address}
