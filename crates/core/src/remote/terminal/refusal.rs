//! Recognises a policy's or an antivirus's refusal of the helper. Error ids are in English everywhere.

use crate::remote::Error;

const REFUSALS: [(&[&str], Error); 3] = [
    (&["constrainedlanguage", "inthislanguagemode"], Error::ConstrainedLanguage),
    (&["executionpolicyoverride", "about_execution_policies"], Error::ExecutionPolicy),
    (&["maliciouscontent", "containsavirus", "包含恶意内容", "包含病毒"], Error::Antivirus),
];

/// A phrase that the `banner` has too proves nothing.
pub fn find(shown: &str, banner: &str) -> Option<Error> {
    let [shown, banner] =
        [shown, banner].map(|text| text.to_lowercase().replace(char::is_whitespace, ""));
    let is_said = |phrase: &&str| shown.contains(phrase) && !banner.contains(phrase);
    REFUSALS.into_iter().find_map(|(phrases, error)| phrases.iter().any(is_said).then_some(error))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_banner_is_no_refusal() {
        let banner = "Antivirus blocks malicious content here. See about_Execution_Policies.";
        assert!(find(banner, banner).is_none());
        let shown = format!("{banner} ExecutionPolicy\nOverride,Microsoft.PowerShell");
        assert!(matches!(find(&shown, banner), Some(Error::ExecutionPolicy)));
    }
}
