import { InputError } from '../../campaign/errors.ts';
import { listed, shown, suggest } from '../../campaign/spec-place.ts';
import { CAMPAIGN_NAME_LENGTH, campaignName } from '../../campaign/spec-values.ts';
import { digestOf } from '../host/files.ts';

/** How the command line narrows or renames a campaign file. */
export interface Selection {
  rehearse?: boolean;
  name?: string;
  tasks?: string[];
  arms?: string[];
  engines?: string[];
  samples?: number;
  model?: string;
  effort?: string;
}

const LISTS = ['tasks', 'arms', 'engines'] as const;
export type Names = Record<(typeof LISTS)[number], string[]>;

/** The chosen names, in the file's order however the options list them. */
export function select(all: Names, selection: Selection): Names {
  const { samples, model, effort } = selection;
  if (samples !== undefined && !(Number.isInteger(samples) && samples > 0)) {
    throw new InputError(`--samples: expected a whole number from 1, got ${samples}. Correct it.`);
  }
  if (model === '' || effort === '')
    throw new InputError('--model and --effort: expected a name, got nothing.');
  const choose = (list: keyof Names): string[] => {
    const wanted = new Set(selection[list] ?? all[list]);
    const known = new Set(all[list]);
    const unknown = selection[list]?.length === 0 ? '' : [...wanted].find((name) => !known.has(name));
    if (unknown === undefined) return all[list].filter((name) => wanted.has(name));
    const advice = suggest(unknown, all[list], 'Separate names with commas.');
    throw new InputError(
      `--${list}: expected some of ${listed(all[list])}, got ${shown(unknown)}. ${advice}`,
    );
  };
  return { tasks: choose('tasks'), arms: choose('arms'), engines: choose('engines') };
}

/** A selection is another experiment, so it gets a name of its own, such as `trim.arms-shell_mcp.samples-1`. */
export function storedName(fileName: string, chosen: Names, selection: Selection): string {
  const suffix = selection.rehearse ? '.rehearsal' : '';
  if (selection.name !== undefined) {
    const name = selection.rehearse ? selection.name.replace(/\.rehearsal$/, '') : selection.name;
    const [issue] = campaignName.safeParse(name).error?.issues ?? [];
    if (issue) throw new InputError(`--name ${shown(selection.name)}: ${issue.message}`);
    return name + suffix;
  }
  const parts = [
    ...LISTS.flatMap((list) => (selection[list] ? [[list, ...chosen[list]]] : [])),
    ...(['samples', 'model', 'effort'] as const).flatMap((key) =>
      selection[key] ? [[key, `${selection[key]}`]] : [],
    ),
  ];
  const name = [fileName, ...parts.map(([key, ...values]) => `${key}-${values.join('_')}`)].join('.');
  if (campaignName.safeParse(name).success && !parts.flat().some((word) => word.includes('_')))
    return name + suffix;
  // The readable part no longer tells selections apart, so a digest does.
  const readable = name.replace(/[^\w.-]/g, '-').slice(0, CAMPAIGN_NAME_LENGTH - 9);
  return `${readable}.${digestOf(JSON.stringify([fileName, parts])).slice(0, 8)}${suffix}`;
}
