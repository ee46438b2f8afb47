"""A member's journey in Firefox, which Playwright can drive only in a build of its own."""

import shutil
import subprocess

import pytest
from marionette_driver import By, Wait, errors, keys
from marionette_driver.marionette import Marionette

from tests.club import PASSWORD
from tests.sites import free_port

LIT = ".choices [aria-pressed=true]"


@pytest.fixture
def firefox(tmp_path):
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("Firefox is not installed")
    port = free_port()
    (tmp_path / "user.js").write_text(f'user_pref("marionette.port", {port});')
    options = ["--headless", "--marionette", "--no-remote", "--profile", tmp_path]
    with subprocess.Popen([program, *options], stderr=subprocess.DEVNULL) as process:
        try:
            client = Marionette(port=port)
            client.raise_for_port(timeout=60)
            client.start_session()
            client.set_window_rect(width=1280, height=1000)
            client.timeout.implicit = 30
            yield client
            client.delete_session()
        finally:
            process.terminate()


def test_a_new_person_rates_undoes_and_goes_back(firefox, demo):
    def find(selector):
        return firefox.find_element(By.CSS_SELECTOR, selector)

    def until(condition):
        return Wait(firefox, 30, ignored_exceptions=errors.StaleElementException).until(
            lambda _: condition()
        )

    def press(key):
        firefox.actions.sequence("key", "keyboard").key_down(key).key_up(key).perform()

    address = f"http://127.0.0.1:{demo.port}"
    firefox.navigate(f"{address}/accounts/sign-up/")
    for name, text in {"username": "fox", "password1": PASSWORD, "password2": PASSWORD}.items():
        find(f"[name={name}]").send_keys(text)
    find(".fields button").click()
    find("fieldset + button").click()
    for n in (1, 2, 3):
        find(f"#card-{n} [value='5.0']").click()
        find(f"#card-{n} {LIT}")
    find("#card-3 [value='1.0']").click()
    find(f"#card-3 {LIT}[value='1.0']")
    find(".toast form button").click()
    find(f"#card-3 {LIT}[value='5.0']")

    firefox.navigate(address)
    assert find("#picks-1 .because em").text
    spot = "#" + find(".shelf .card").get_attribute("id")
    title = find(f"{spot} h3").text
    find(f"{spot} .dismiss").send_keys(keys.Keys.ENTER)
    top = find(spot).rect["y"] - firefox.execute_script("return scrollY")
    until(lambda: find(f"{spot} h3").text != title)
    assert find(spot).rect["y"] - firefox.execute_script("return scrollY") == pytest.approx(
        top, abs=2
    )
    press(keys.Keys.TAB)
    press(keys.Keys.ENTER)
    until(lambda: find(f"{spot} h3").text == title)

    firefox.navigate(f"{address}/browse/?q=godfather")
    find("#card-2 a").click()
    find("#mine [value='2.0']").click()
    find(f"#mine {LIT}[value='2.0']")
    firefox.go_back()
    assert find(f"#card-2 {LIT}").get_attribute("value") == "2.0"
