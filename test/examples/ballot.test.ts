import { afterAll, expect, test } from '@jest/globals'
import { seriousFindings } from '../browser/axe.js'
import { launchChromium } from '../browser/chromium.js'
import { PATIENCE_MS, useExample } from './example.js'

const example = useExample('ballot')
const errors = []
let browser
afterAll(() => browser?.close())

/** Opens the page with a key of its own, and runs the command that it shows. */
async function openAs(user: string) {
  const page = await browser.newPage()
  page.setDefaultTimeout(PATIENCE_MS / 2)
  page.on('pageerror', ({ message }) => errors.push(message))
  await page.goto(/Open (\S+)/.exec(example.running.stdout)[1])
  await page.getByText('Waiting to be enrolled').waitFor()
  expect(await page.locator('#enrol code').textContent()).toBe('')
  await page.getByLabel('Your id').fill(user)
  const command = await page.locator('#enrol code', { hasText: user }).textContent()
  expect(await seriousFindings(page)).toEqual([])
  await example.psephos(...command.split(' ').slice(2))
  await page.getByText('Signed in as').waitFor()
  return page
}

const motion = (page, title: string) => page.getByRole('article').filter({ hasText: title })

test(
  'delegates of two members vote in their browsers, once each, and see each other live',
  async () => {
    browser = await launchChromium()
    const [first, third] = await Promise.all([openAs('dave@member-1'), openAs('erin@member-3')])

    await motion(first, 'Initech').getByText('Vote yes').dblclick()
    await motion(third, 'Initech').getByText('Vote no').click()
    const tally = 'yes: member-2, member-1 · no: member-3'
    for (const page of [first, third]) await page.getByText(tally).waitFor()

    await first.getByText('dave@member-1 voted yes for your member').waitFor()
    expect(await motion(first, 'Initech').locator('button:enabled').count()).toBe(0)

    await first.getByLabel('New motion').fill('   ')
    expect(await first.getByLabel('New motion').evaluate((input) => input.checkValidity())).toBe(false)
    await first.getByLabel('New motion').fill('\u200b')
    await first.getByText('Propose').click()
    await first.getByRole('alert').getByText('Give the motion a title.').waitFor()

    const title = '<img src=x> is only text'
    await first.getByLabel('New motion').fill(title)
    await first.getByText('Propose').dblclick()
    await motion(third, title).waitFor()
    expect(await first.locator('[role=alert]:not(:empty)').count()).toBe(0)
    expect(await seriousFindings(first)).toEqual([])
    expect(await third.getByRole('heading', { level: 2 }).allTextContents()).toEqual([
      title,
      'Admit Initech as a member',
    ])

    await first.reload()
    await first.getByText(tally).waitFor()
    expect(await first.getByRole('status').textContent()).toBe('Signed in as dave@member-1')
    expect(errors).toEqual([])
  },
  2 * PATIENCE_MS,
)
