import { contractOfAccount } from '@psephos/core'
import { useEffect, type ReactNode } from 'react'
import { Route, Switch, useLocation } from 'wouter'
import { Banners } from './frame/banners.js'
import { Boundary } from './frame/boundary.js'
import { Brand, Footer, Header } from './frame/header.js'
import { SignIn } from './frame/sign-in.js'
import { lastEnding, useRead } from './node/ask.js'
import { ReaderContext, useReader } from './node/reader.js'
import { BlockPage } from './pages/blocks/block.js'
import { BlocksPage } from './pages/blocks/blocks.js'
import { CodePage } from './pages/contracts/code.js'
import { ContractPage } from './pages/contracts/contract.js'
import { ContractsPage } from './pages/contracts/contracts.js'
import { JobsPage } from './pages/contracts/jobs.js'
import { GovernancePage } from './pages/governance/governance.js'
import { InboxPage } from './pages/governance/inbox.js'
import { ProposalPage } from './pages/governance/proposal.js'
import { MemberPage } from './pages/members/member.js'
import { MembersPage } from './pages/members/members.js'
import { UserPage } from './pages/members/user.js'
import { OverviewPage } from './pages/overview/overview.js'
import { SearchPage } from './pages/search.js'
import { ShardsPage } from './pages/shards.js'
import { SqlPage } from './pages/sql/sql.js'
import { KeyPage } from './pages/state/key.js'
import { StatePage } from './pages/state/state.js'
import { TablePage } from './pages/state/table.js'
import { TransactionPage } from './pages/transaction/transaction.js'
import { TransactionsPage } from './pages/transactions.js'
import { VerifyPage } from './pages/verify/verify.js'
import { NetworkProvider } from './trust/network.js'
import { Banner, Loaded, Missing } from './widgets/page.js'

/** The node serves this application at each first step of these paths (packages/node/src/explorer/assets.ts). */
function Pages() {
  const { seesAll } = useReader()
  const forOverseers = (page: ReactNode): ReactNode =>
    seesAll ? (
      page
    ) : (
      <Missing title="This page is for officers and auditors">Your roles do not let you read it.</Missing>
    )
  return (
    <Switch>
      <Route path="/" component={seesAll ? OverviewPage : InboxPage} />
      <Route path="/inbox" component={InboxPage} />
      <Route path="/transactions" component={TransactionsPage} />
      <Route path="/tx/:id">{({ id }) => <TransactionPage id={id.toLowerCase()} />}</Route>
      <Route path="/blocks">{forOverseers(<BlocksPage />)}</Route>
      <Route path="/blocks/0">
        <BlockPage height="0" />
      </Route>
      <Route path="/blocks/:height">{(params) => forOverseers(<BlockPage {...params} />)}</Route>
      <Route path="/contracts" component={ContractsPage} />
      <Route path="/contracts/:name">{(params) => <ContractPage {...params} />}</Route>
      <Route path="/code/:code">{(params) => forOverseers(<CodePage {...params} />)}</Route>
      <Route path="/jobs" component={JobsPage} />
      <Route path="/state" component={StatePage} />
      <Route path="/state/:contract/:table">{(params) => <TablePage {...params} />}</Route>
      <Route path="/state/:contract/:table/history">{(params) => <KeyPage {...params} />}</Route>
      <Route path="/sql" component={SqlPage} />
      <Route path="/members" component={MembersPage} />
      <Route path="/members/:name">{(params) => <MemberPage {...params} />}</Route>
      <Route path="/users/:id">
        {({ id }) => (contractOfAccount(id) ? <ContractPage name={contractOfAccount(id)!} /> : <UserPage id={id} />)}
      </Route>
      <Route path="/governance" component={GovernancePage} />
      <Route path="/governance/:id">{(params) => <ProposalPage {...params} />}</Route>
      <Route path="/shards" component={ShardsPage} />
      <Route path="/verify" component={VerifyPage} />
      <Route path="/search" component={SearchPage} />
      <Route>
        <Missing title="No such page">Check the address, or use the search box.</Missing>
      </Route>
    </Switch>
  )
}

function Explorer() {
  const [location] = useLocation()
  useEffect(() => void scrollTo(0, 0), [location])
  return (
    <NetworkProvider>
      <a className="skip" href="#content">
        Skip to the content
      </a>
      <Header />
      <main id="content" className="width">
        <Banners />
        <Boundary key={location}>
          <Pages />
        </Boundary>
      </main>
      <Footer />
    </NetworkProvider>
  )
}

export function App() {
  const admission = useRead('admission', {}, { everyMs: (answer) => !answer && 1000 })
  if (admission.data?.admitted)
    return (
      <ReaderContext value={admission.data}>
        <Explorer />
      </ReaderContext>
    )
  const ended = admission.data?.ended ?? lastEnding()
  return (
    <main className="gate">
      <Brand />
      {ended && (
        <Banner tone="warn">
          <strong>Your session has ended.</strong> {ended}
        </Banner>
      )}
      <Loaded read={admission}>{({ network }) => <SignIn network={network} />}</Loaded>
    </main>
  )
}
