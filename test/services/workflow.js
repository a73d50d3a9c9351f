import * as workflow from '@temporalio/workflow';

const { pad } = workflow.proxyActivities({ startToCloseTimeout: '1m' });

export async function probe(continued) {
  if (continued) return 'continued';
  workflow.setHandler(workflow.defineUpdate('double'), (number) => number * 2);
  await new Promise((resolve) => workflow.setHandler(workflow.defineSignal('go'), resolve));
  while (!workflow.workflowInfo().continueAsNewSuggested) await pad();
  return workflow.continueAsNew(true);
}
