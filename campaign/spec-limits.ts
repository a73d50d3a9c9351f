/** The most that a campaign may hold. Past one of these, it is refused before anything is read or spent. */
export const MOST_ATTEMPTS = 1_000_000;

/** A campaign, corpus, prompt, instruction or schema file. */
export const MOST_TEXT_BYTES = 8 * 2 ** 20;
export const MOST_DEPTH = 64;
/** These two are counted after aliases are expanded. */
export const MOST_VALUES = 1_000_000;
export const MOST_CHARACTERS = 64 * 2 ** 20;

/** Overlays, held-out files, solutions, skills and the arms' files. */
export const MOST_FILE_BYTES = 128 * 2 ** 20;
export const MOST_INPUT_BYTES = 512 * 2 ** 20;
export const MOST_INPUT_FILES = 200_000;
