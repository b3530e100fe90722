// Written by scripts/text-model.
[
    Alphabet::new(125, 0, 0, &[16, 16, 20, 24, 32, 32, 32, 40, 40, 56, 32, 32, 40, 40, 40, 40, 48, 32, 48, 48, 48, 40, 64, 64]), // Latin
    Alphabet::new(62, 15_625, 94_224, &[4, 24, 32, 40, 48, 56, 64]), // Cyrillic
    Alphabet::new(36, 19_469, 107_013, &[0, 64]), // Greek
    Alphabet::new(32, 20_765, 108_377, &[0, 64]), // Hebrew
    Alphabet::new(77, 21_789, 109_369, &[4, 16, 32, 64]), // Arabic
    Alphabet::new(64, 27_718, 118_393, &[0, 64]), // Thai
]
