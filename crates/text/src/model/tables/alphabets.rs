// Written by scripts/text-model.
[
    Alphabet::new(126, 0, 0, &[16, 16, 20, 24, 32, 32, 32, 40, 40, 56, 32, 32, 40, 40, 40, 40, 48, 32, 48, 48, 48, 40, 64, 64]), // Latin
    Alphabet::new(62, 15_876, 93_456, &[4, 24, 32, 40, 48, 56, 64]), // Cyrillic
    Alphabet::new(36, 19_720, 106_175, &[0, 64]), // Greek
    Alphabet::new(34, 21_016, 107_503, &[0, 64]), // Hebrew
    Alphabet::new(78, 22_172, 108_495, &[4, 16, 32, 64]), // Arabic
    Alphabet::new(64, 28_256, 117_395, &[0, 64]), // Thai
]
