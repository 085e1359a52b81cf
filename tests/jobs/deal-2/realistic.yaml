profile: {stand_ins: random, surrogates: realistic}
