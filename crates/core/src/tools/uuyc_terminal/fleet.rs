//! The result of one action on several devices.

use serde::Serialize;

use super::answer::{Answer, Report};

#[derive(Serialize)]
pub struct Fleet {
    /// In the order of `targets`.
    pub results: Vec<Answer>,
}

impl Report for Fleet {
    fn ok(&self) -> bool {
        self.results.iter().all(|result| result.ok)
    }

    /// Devices that gave the same text share one section.
    fn message(&self) -> String {
        let mut sections: Vec<(String, Vec<String>)> = Vec::new();
        for result in &self.results {
            let (text, label) = (result.text(), self.label(result));
            match sections.iter_mut().find(|(known, _)| *known == text) {
                Some((_, labels)) => labels.push(label),
                None => sections.push((text, vec![label])),
            }
        }
        let section = |(text, labels): &(String, Vec<String>)| {
            format!("== {} ==\n{text}\n\n", labels.join(", "))
        };
        // Last, since dsh keeps the two ends of a long text.
        let (all, done) = (self.results.len(), self.results.iter().filter(|it| it.ok).count());
        let summary = format!("[finished on {done} of {all} devices]");
        sections.iter().map(section).chain([summary]).collect()
    }
}

impl Fleet {
    /// The device's name, with its id where the name alone could mislead.
    fn label(&self, result: &Answer) -> String {
        let Some(device) = &result.device else { return String::new() };
        let mut others = self.results.iter().flat_map(|other| &other.device);
        let has_twin = others.any(|other| other.name == device.name && other.id != device.id);
        if has_twin || result.matched_in_part { device.to_string() } else { device.name.clone() }
    }
}
