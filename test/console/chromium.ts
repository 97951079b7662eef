import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { type Browser, chromium } from "playwright-core";

const FLAGS = [
  "--disable-gpu",
  // Each new window would start renderers for a toolbar that nobody sees, which doubles the cost of a test.
  "--disable-features=PaintHolding,InitialWebUI,PreloadTopChromeWebUI,SpareRendererForSitePerProcess," +
    "WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,WebUIReloadButton",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

export function launchChromium(program = "chromium"): Promise<Browser> {
  const executablePath = (process.env.PATH ?? "")
    .split(delimiter)
    .map((folder) => join(folder, program))
    .find(existsSync);
  if (!executablePath) throw new Error(`This needs ${program} on PATH: apt-get install ${program}`);
  return chromium.launch({ executablePath, args: FLAGS });
}
