import json
import re

import numpy as np
import plotly.graph_objects as go

from tickguard.app_processor.monitors.findings import Findings
from tickguard.app_processor.report.drift import DriftChart
from tickguard.app_processor.report.figures import figure, fit_tail, line
from tickguard.app_processor.report.pages import plotly_page, render

HOSTILE = '</script><img src=x onerror="document.title=1"><b>{{ 7 * 7 }}</b>'


def test_a_value_that_is_not_finite_is_a_gap_and_leaves_the_json_valid():
    plot = figure([line("a", "blue", [1, 2, 3], [np.nan, 0.5, np.inf])], {}, {})
    page = render("figures.html", headline="", figures=[plot])
    data = json.loads(re.search(r'type="application/json">(.*?)</script>', page)[1])
    assert data["traces"][0]["y"] == [None, 0.5, None]


def test_a_drift_page_without_episodes_has_only_its_headline():
    chart = DriftChart(Findings(false_alarm=0.01, log10_martingales={"image": []}))
    page = render("drift.html", drift=chart)
    assert "No drift in 0 episodes." in page
    assert "<svg" not in page


def test_in_a_browser_each_kind_of_page_is_offline_and_keeps_text_as_text(tmp_path, watched_page):
    axis = {"title": HOSTILE}
    plot = figure([line(HOSTILE, "blue", [0, 1], [0, 1])], axis, axis, showlegend=True)
    tail = fit_tail(np.random.default_rng(0).exponential(size=2000), HOSTILE)
    findings = Findings(
        first=HOSTILE,
        alarms={HOSTILE: 1},
        episodes=2,
        false_alarm=0.01,
        log10_martingales={HOSTILE: [0, 3]},
    )
    pages = [  # each with its number of Plotly figures, and how often it shows the text
        (render("figures.html", headline=HOSTILE, figures=[plot]), 1, 4),
        (render("figures.html", headline=HOSTILE, tail=tail), 2, 6),
        (render("drift.html", drift=DriftChart(findings)), 0, 2),
        (plotly_page(HOSTILE, go.Figure(go.Scatter(y=np.arange(3)))), 1, 1),
    ]
    page, requests, errors = watched_page
    for number, (html, figures, texts) in enumerate(pages):
        (path := tmp_path / f"{number}.html").write_text(html, "utf-8")
        requests.clear()
        page.goto(path.as_uri())
        assert page.locator(".js-plotly-plot").count() == figures
        assert page.inner_text("main").count(HOSTILE) == texts
        assert (requests, errors) == ([path.as_uri()], [])
