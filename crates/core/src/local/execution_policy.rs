//! Windows PowerShell's execution policy, as far as a process may choose its own.

/// Whether the policy is Windows' default, under which not even `npm.ps1` runs. Any other is the
/// user's choice and stays. A Group Policy outranks all of this, whatever we ask for.
#[cfg(windows)]
pub fn is_restricted() -> bool {
    use windows_registry::{CURRENT_USER, LOCAL_MACHINE};
    const KEY: &str = r"Software\Microsoft\PowerShell\1\ShellIds\Microsoft.PowerShell";

    let stored = [CURRENT_USER, LOCAL_MACHINE]
        .into_iter()
        .filter_map(|hive| hive.open(KEY).ok()?.get_string("ExecutionPolicy").ok());
    let mut policies = std::env::var("PSExecutionPolicyPreference").into_iter().chain(stored);
    let chosen = policies.find(|policy| !policy.eq_ignore_ascii_case("Undefined"));
    chosen.is_none_or(|policy| policy.eq_ignore_ascii_case("Restricted"))
}

#[cfg(not(windows))]
pub fn is_restricted() -> bool {
    false
}
