//! What the CLI's own messages mean. Never apply these to a command's output, which could say
//! anything.

use crate::uuyc::{Cause, Failure};

/// Phrases in lower case and without spaces, which a screen may turn into cursor moves. The first
/// match wins.
const FAILURES: &[(Cause, &[&str])] = &[
    (
        Cause::WrongPassword,
        &["解锁失败", "密码错误", "unlockfailed", "incorrectpassword", "wrongpassword"],
    ),
    (
        Cause::Locked,
        &["emptypassword", "unlockcancelled", "passwordrequired", "passwordisrequired"],
    ),
    (Cause::RateLimited, &["操作过于频繁", "toofrequent", "ratelimit"]),
    (
        Cause::Handshake,
        &["版本过低", "versiontoolow", "startpeerconnectionfailed", "invalidopenresponse"],
    ),
    (Cause::BridgeUnavailable, &["terminal_bridge_unavailable"]),
    (Cause::Streamer, &["streamererror"]),
    (Cause::NoControlConnection, &["terminalcontrolconnectionunavailable"]),
    (Cause::Displaced, &["attachedfromanotherwindow"]),
    (Cause::AlreadyAttached, &["alreadyattached"]),
    (Cause::SlotTaken, &["sessionalreadyexists", "session_limit_reached"]),
    (Cause::SessionNotFound, &["sessionnotfound"]),
    (Cause::Cold, &["waitingforterminalenvironmentcheck", "environmentchecktimedout"]),
    (Cause::Controlled, &["beingremotelycontrolled", "正在被远控"]),
    (Cause::UnsupportedOs, &["操作系统不支持"]),
    (Cause::NobodyLoggedOn, &["请在被控设备上登录"]),
    (Cause::LinkLost, &["连接已断开"]),
    (Cause::NeedsConsole, &["requiresaninteractiveterminal"]),
    (Cause::NotRunning, &["applicationisnotrunning", "notloggedin", "notsignedin"]),
    (Cause::Offline, &["isoffline", "deviceoffline", "设备离线", "设备不在线"]),
];

fn squeezed(text: &str) -> String {
    text.chars().filter(|c| !c.is_whitespace()).flat_map(char::to_lowercase).collect()
}

/// How many times `text` asks for the password. The notice before the prompt doesn't count.
pub fn password_prompts(text: &str) -> usize {
    let is_prompt = |line: &str| {
        line.contains("解锁密码:")
            || line.contains("解锁密码：")
            || line.contains("enter")
                && line.contains("unlock")
                && line.contains("password")
                && line.ends_with(':')
            || line.starts_with("[system]") && line.contains("password") && line.ends_with(':')
    };
    text.lines().filter(|line| is_prompt(&squeezed(line))).count()
}

/// Whether `text` says that the terminal is open. The newer dialect's wording is unpublished, so
/// a shell prompt must count too.
pub fn is_connected(text: &str) -> bool {
    let text = squeezed(text);
    text.contains("连接成功") || text.contains("[connect]connected")
}

/// The failure that `text` reports: a known one, or else any `Error:` line.
pub fn failure(text: &str) -> Option<Failure> {
    let lines: Vec<_> = text.lines().map(|line| (line, squeezed(line))).collect();
    let known = FAILURES.iter().find_map(|(cause, phrases)| {
        let says_it = |line: &str| phrases.iter().any(|phrase| line.contains(phrase));
        lines.iter().find(|(_, line)| says_it(line)).map(|(line, _)| cause.saying(line))
    });
    known.or_else(|| {
        let error = lines.iter().find(|(_, line)| line.starts_with("error:"));
        error.map(|(line, _)| Cause::Unknown.saying(line))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_published_failure_has_its_cause() {
        for (text, cause) in [
            ("[终端] 主控端版本过低，被控端不再兼容此协议版本，请升级主控端", Cause::Handshake),
            ("Client version too low", Cause::Handshake),
            ("被控端版本过低", Cause::Handshake),
            ("Error: Start peer connection failed", Cause::Handshake),
            ("Error: invalid open response", Cause::Handshake),
            ("Error: terminal_bridge_unavailable", Cause::BridgeUnavailable),
            ("Error: Connect device failed: 操作过于频繁，请稍后再试", Cause::RateLimited),
            ("Error: Streamer error: 2005", Cause::Streamer),
            ("Error: Terminal control connection unavailable", Cause::NoControlConnection),
            ("Error: Terminal session attached from another window (code 2001)", Cause::Displaced),
            ("Error: Terminal session is already attached (code 2001)", Cause::AlreadyAttached),
            ("409 terminal session already exists", Cause::SlotTaken),
            ("Error: terminal session not found", Cause::SessionNotFound),
            ("Timeout waiting for terminal environment check", Cause::Cold),
            ("Terminal environment check timed out", Cause::Cold),
            ("Error: device is currently being remotely controlled", Cause::Controlled),
            ("[系统] 被控设备操作系统不支持远程终端功能。", Cause::UnsupportedOs),
            ("请在被控设备上登录", Cause::NobodyLoggedOn),
            ("与远端设备的连接已断开", Cause::LinkLost),
            ("Error: term new/attach requires an interactive terminal", Cause::NeedsConsole),
            ("Error: empty password", Cause::Locked),
            ("Unlock failed after maximum attempts", Cause::WrongPassword),
            ("Error: something new", Cause::Unknown),
        ] {
            assert_eq!(
                failure(&format!("[连接] 初始化连接\r\n{text}\r\n")),
                Some(cause.saying(text))
            );
        }
    }

    #[test]
    fn the_banner_is_no_failure() {
        let banner = "Warning: Failed to enable VT output for terminal\n[连接] 连接成功\n\
                      [提示] 关闭窗口可断开连接（会话在后台保持活跃）。";
        assert_eq!(failure(banner), None);
        assert!(is_connected(banner));
    }

    #[test]
    fn only_the_prompt_asks_for_the_password() {
        let notice =
            "[系统] 检测到被控端已锁屏，请输入被控端账户密码验证身份，此过程不会解锁被控端。\n";
        assert_eq!(password_prompts(notice), 0);
        assert_eq!(password_prompts(&format!("{notice}[系统] 请输入被控端解锁密码: ")), 1);
        assert_eq!(password_prompts("[System] Enter the unlock password: "), 1);
        assert_eq!(password_prompts("Password: "), 0);
    }
}
