profile: {stand_ins: random}
