import { parseCents, split } from './money.js';

/** What each person has paid less what they have used, in cents. */
export function balances(expenses) {
  const totals = new Map();
  const add = (person, cents) => totals.set(person, (totals.get(person) ?? 0) + cents);
  for (const expense of expenses) {
    const cents = parseCents(expense.amount);
    const people = expense.for.split(' ');
    add(expense.payer, cents);
    split(cents, people.length).forEach((share, index) => add(people[index], -share));
  }
  return totals;
}

/** Payments that clear the balances: each debtor in turn pays the creditors in turn. */
export function settle(totals) {
  const creditors = [...totals].filter(([, cents]) => cents > 0);
  const payments = [];
  for (const [from, balance] of totals) {
    let debt = -balance;
    for (const creditor of creditors) {
      const cents = Math.min(debt, creditor[1]);
      if (cents <= 0) continue;
      payments.push({ from, to: creditor[0], cents });
      debt -= cents;
      creditor[1] -= cents;
    }
  }
  return payments;
}
