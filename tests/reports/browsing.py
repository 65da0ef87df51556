"""What the tests of the pages do in a browser."""

NOTE_PLAYS = """
window.plays = [];
const start = AudioBufferSourceNode.prototype.start;
AudioBufferSourceNode.prototype.start = function (when, from, length) {
  const loudest = this.buffer.getChannelData(0).reduce((a, b) => Math.max(a, b));
  plays.push({from, length, whole: this.buffer.duration, loudest});
  start.call(this, when, from, length);
};
"""


def settled(page):
    """Once what was chosen is shown."""
    page.wait_for_selector("#chosen[aria-busy=false]", state="attached")
    return page


def row(page, name):
    return page.locator("#listen tbody tr", has=page.get_by_text(name, exact=True)).first


def choose(page, name):
    row(page, name).locator("td").first.click()
    return settled(page).locator("#chosen")


def search(page, words):
    page.get_by_role("searchbox").fill(words)
    return names(settled(page))


def names(page):
    return page.locator("#listen tbody td:first-child").all_text_contents()


def played(page, action):
    """The start and length of the sound that `action` plays, and the length of the whole."""
    count = page.evaluate("plays.length")
    action()
    page.wait_for_function("count => plays.length > count", arg=count)
    play = page.evaluate("plays.at(-1)")
    assert play["loudest"] > 0.1
    return [play["from"], play["length"], play["whole"]]


def play_whole(page):
    return played(page, page.locator("speech-viewer .play").click)


def labels(page, tier):
    return [text for text in page.locator(f".tier.{tier} .cell").all_text_contents() if text]


def sounding(page):
    """For each <audio> element, whether it is playing."""
    return page.locator("audio").evaluate_all("players => players.map(each => !each.paused)")


def press_play(player):
    player.focus()
    player.press("Space")
    player.page.wait_for_function("player => player.played.length", arg=player.element_handle())


def tab_stops(page):
    """Those on the way from the search box to the end of its section."""
    page.get_by_role("searchbox").focus()
    stops = []
    while page.evaluate("Boolean(document.activeElement.closest('#listen'))"):
        stops.append(
            page.evaluate("document.activeElement.role ?? document.activeElement.localName")
        )
        page.keyboard.press("Tab")
    return stops


def hidden_numbers(page):
    """The figures in tables that lie outside the window's width, or have no heading in sight."""
    return page.locator("td.number:not(:empty)").evaluate_all(
        """cells => cells.filter(cell => {
          const {left, right} = cell.getBoundingClientRect();
          const heading = getComputedStyle(cell, "::before").content;
          return left < 0 || right > innerWidth || !heading.includes(cell.dataset.title);
        }).map(cell => cell.outerHTML)"""
    )


def lightness(page, selector, style="backgroundColor"):
    colour = page.locator(selector).first.evaluate(f"each => getComputedStyle(each).{style}")
    return sum(map(float, colour.strip("rgba()").split(",")[:3])) / (3 * 255)
