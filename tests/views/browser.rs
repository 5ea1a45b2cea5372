//! Drives Chromium through the DevTools protocol on a pipe. One browser serves all tests, and ends with their process.

use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{ChildStdin, ChildStdout, Command, Stdio};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

/// Chromium reads the protocol from descriptor 3 and writes it to 4.
const LAUNCH: &str = r#"profile=$(mktemp -d)
chromium --headless --no-sandbox --disable-gpu --disable-background-networking --remote-debugging-pipe \
    --user-data-dir="$profile" 3<&0 4>&1 </dev/null >/dev/null
rm -rf "$profile""#;

/// Known to every script of a test.
const HELPERS: &str = "
    const all = (selector) => [...document.querySelectorAll(selector)].filter((it) => it.checkVisibility());
    const texts = (selector) => all(selector).map((it) => it.textContent);
    const box = (selector) => all(selector)[0].getBoundingClientRect();
    const frame = () => new Promise(requestAnimationFrame);";

struct Browser {
    commands: ChildStdin,
    replies: BufReader<ChildStdout>,
    sent: u64,
}

static BROWSER: LazyLock<Mutex<Browser>> = LazyLock::new(|| {
    let mut shell = Command::new("sh");
    shell.args(["-c", LAUNCH]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let (commands, replies) = shell.spawn().map(|it| (it.stdin.unwrap(), it.stdout.unwrap())).unwrap();
    Mutex::new(Browser { commands, replies: BufReader::new(replies), sent: 0 })
});

impl Browser {
    fn send(&mut self, mut message: Value) -> u64 {
        self.sent += 1;
        message["id"] = self.sent.into();
        self.commands.write_all(format!("{message}\0").as_bytes()).unwrap();
        self.sent
    }

    /// An error in the page's script fails the test.
    fn wait(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            let mut bytes = Vec::new();
            self.replies.read_until(0, &mut bytes).unwrap();
            let message: Value = serde_json::from_slice(bytes.strip_suffix(&[0]).expect("Chromium has ended")).unwrap();
            assert!(message["method"] != "Runtime.exceptionThrown" && message["error"].is_null(), "{message}");
            if is_wanted(&message) {
                return message["result"].clone();
            }
        }
    }

    fn call(&mut self, message: Value) -> Value {
        let id = self.send(message);
        self.wait(|reply| reply["id"] == id)
    }
}

/// A page in a window of 1280 by 720 pixels.
pub struct Tab {
    browser: MutexGuard<'static, Browser>,
    target: Value,
    session: Value,
}

impl Tab {
    /// Nothing if Chromium is not installed.
    pub fn open(file: &Path, address: &str) -> Option<Tab> {
        let mut browser = crate::has("chromium").then(|| BROWSER.lock().unwrap_or_else(PoisonError::into_inner))?;
        let target = browser.call(json!({"method": "Target.createTarget", "params": {"url": "about:blank"}}));
        let attach = json!({"targetId": target["targetId"], "flatten": true});
        let session = browser.call(json!({"method": "Target.attachToTarget", "params": attach}))["sessionId"].clone();
        let mut tab = Tab { browser, target, session };
        tab.call("Runtime.enable", json!({}));
        let window = json!({"width": 1280, "height": 720, "deviceScaleFactor": 1, "mobile": false});
        tab.call("Emulation.setDeviceMetricsOverride", window);
        tab.call("Page.navigate", json!({"url": format!("file://{}{address}", file.display())}));
        tab.ask("if (document.readyState !== 'complete') await new Promise((done) => addEventListener('load', done))");
        Some(tab)
    }

    fn call(&mut self, method: &str, params: Value) -> Value {
        self.browser.call(json!({"method": method, "params": params, "sessionId": self.session}))
    }

    /// What the body of an asynchronous function returns.
    #[track_caller]
    pub fn ask(&mut self, script: &str) -> Value {
        let expression = format!("(async () => {{ {HELPERS}\n{script} }})()");
        let reply = self
            .call("Runtime.evaluate", json!({"expression": expression, "returnByValue": true, "awaitPromise": true}));
        assert!(reply["exceptionDetails"].is_null(), "{reply}");
        reply["result"]["value"].clone()
    }

    /// Follows a link within the page.
    pub fn go(&mut self, address: &str) -> &mut Tab {
        self.ask(&format!(
            "await new Promise((done) => {{ addEventListener('hashchange', done); location.hash = '{address}' }})"
        ));
        self
    }

    pub fn press(&mut self, key: &str) -> &mut Tab {
        let codes = [("Tab", 9), ("Enter", 13), ("PageDown", 34), ("ArrowLeft", 37), ("ArrowRight", 39)];
        let code = codes.iter().find(|(name, _)| *name == key).unwrap().1;
        for kind in ["rawKeyDown", "keyUp"] {
            self.call("Input.dispatchKeyEvent", json!({"type": kind, "key": key, "windowsVirtualKeyCode": code}));
        }
        self
    }

    /// Replaces what is in a box for text.
    pub fn type_into(&mut self, selector: &str, text: &str) -> &mut Tab {
        self.ask(&format!("all('{selector}')[0].focus(); document.activeElement.select()"));
        self.call("Input.insertText", json!({"text": text}));
        self
    }

    /// The text of the printed page, with single spaces between its words. Nothing if Poppler is not installed.
    pub fn print(&mut self) -> Option<String> {
        let pdf = crate::has("pdftotext").then(|| self.call("Page.printToPDF", json!({})))?;
        let mut command = assert_cmd::Command::new("sh");
        command.args(["-c", "base64 -d | pdftotext -layout - -"]).write_stdin(pdf["data"].as_str().unwrap());
        let text = String::from_utf8(command.unwrap().stdout).unwrap();
        Some(text.split_whitespace().collect::<Vec<_>>().join(" "))
    }
}

impl Drop for Tab {
    fn drop(&mut self) {
        self.browser.send(json!({"method": "Target.closeTarget", "params": self.target}));
    }
}
