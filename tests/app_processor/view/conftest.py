import pytest

from tests.daemon_kit import PATIENCE_S


@pytest.fixture
def page(browser):
    with browser.new_page(viewport={"width": 1000, "height": 700}, has_touch=True) as page:
        page.set_default_timeout(PATIENCE_S * 1000)
        yield page
